import type { Bridge } from "./preload.cjs";

declare const errand: Bridge;

const [form, answer] = [document.forms[0] as HTMLFormElement, document.querySelector("output") as HTMLOutputElement];
form.addEventListener("submit", (event) => {
  event.preventDefault();
  void errand.ask(String(new FormData(form).get("query")));
});
errand.onEvent((event) => {
  // As text, never as markup: it quotes sellers.
  if (event.type === "done") answer.textContent = event.result?.text ?? event.error?.message ?? "";
});
