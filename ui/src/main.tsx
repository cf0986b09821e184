import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { App } from "./App";
import { locale } from "./strings";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/conversation.css";
import "./styles/panels.css";
import "./styles/dialogs.css";

document.documentElement.lang = locale;
createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
