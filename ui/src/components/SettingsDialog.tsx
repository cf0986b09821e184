import { type ReactElement, useState } from "react";
import type { Settings } from "../protocol";
import { t } from "../strings";
import { AboutYou } from "./AboutYou";
import { Budgets } from "./Budgets";
import { Dialog } from "./Dialog";
import { Shops } from "./Shops";

const PAGES = ["shops", "you", "spending"] as const;

export function SettingsDialog({
  settings,
  onChanged,
  onClose,
}: {
  settings: Settings;
  onChanged(): void;
  onClose(): void;
}): ReactElement {
  const [page, setPage] = useState<(typeof PAGES)[number]>("shops");
  return (
    <Dialog title={t.settings} className="settings" onClose={onClose}>
      <div className="pages">
        {PAGES.map((name) => (
          <button
            type="button"
            className="quiet"
            key={name}
            name={name}
            aria-pressed={name === page}
            onClick={() => setPage(name)}
          >
            {t[name]}
          </button>
        ))}
      </div>
      {page === "shops" && <Shops settings={settings} onChanged={onChanged} />}
      {page === "you" && <AboutYou />}
      {page === "spending" && <Budgets budget={settings.budget} onChanged={onChanged} />}
    </Dialog>
  );
}
