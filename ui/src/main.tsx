import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { App } from "./App";
import { keepFocus } from "./focus";
import { InspectorPage } from "./inspector/InspectorPage";
import { locale } from "./strings";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/conversation.css";
import "./styles/inspector.css";
import "./styles/dialogs.css";

document.documentElement.lang = locale;
keepFocus();
const isInspector = new URLSearchParams(location.search).get("view") === "inspector";
createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>{isInspector ? <InspectorPage /> : <App />}</StrictMode>,
);
