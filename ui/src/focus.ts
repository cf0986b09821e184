// Keeps the keyboard's place when the control that had it is removed, disabled or covered.

const canTakeFocus = (element: Element): boolean =>
  element.isConnected && !element.matches(":disabled, [inert] *") && element.getClientRects().length > 0;

export function keepFocus(): void {
  /** The latest first. */
  let earlier: HTMLElement[] = [];
  document.addEventListener("focusin", ({ target }) => {
    earlier = [target as HTMLElement, ...earlier.filter((it) => it !== target && it.isConnected)];
  });
  // A click on plain text takes the focus away on purpose.
  document.addEventListener("pointerdown", () => {
    earlier = [];
  });
  new MutationObserver(() => {
    const active = document.activeElement;
    if (earlier.length === 0 || (active && active !== document.body && canTakeFocus(active))) return;
    const dialog = [...document.querySelectorAll<HTMLElement>("dialog[open]")].at(-1);
    const homes = document.querySelectorAll<HTMLElement>(".composer textarea, .inspector, .sidebar .new");
    const places = dialog ? [dialog] : [...earlier, ...[...homes].reverse()];
    places.find(canTakeFocus)?.focus({ preventScroll: true });
  }).observe(document.body, { subtree: true, childList: true, attributeFilter: ["disabled", "inert"] });
}
