import { type ReactElement, useState } from "react";
import type { CatalogInfo, Settings } from "../protocol";
import { t } from "../strings";
import { AboutYou } from "./AboutYou";
import { Budgets } from "./Budgets";
import { Dialog } from "./Dialog";
import { Keys } from "./Keys";
import { McpServers } from "./McpServers";
import { ModelForm } from "./ModelForm";
import { Pages } from "./Pages";
import { Shops } from "./Shops";

const PAGES = ["shops", "model", "you", "spending", "keys", "mcp"] as const;
export type SettingsPage = (typeof PAGES)[number];

interface Props {
  first: SettingsPage;
  settings: Settings;
  catalogs: CatalogInfo[];
  onChanged(): void;
  onClose(): void;
}

export function SettingsDialog({ first, settings, catalogs, onChanged, onClose }: Props): ReactElement {
  const [page, setPage] = useState(first);
  return (
    <Dialog title={t.settings} className="settings" onClose={onClose}>
      <Pages names={PAGES} current={page} onChoose={setPage} />
      {page === "shops" && <Shops {...{ settings, catalogs, onChanged }} />}
      {page === "model" && <ModelForm model={settings.model} action={t.save} onChanged={onChanged} onSaved={onClose} />}
      {page === "you" && <AboutYou />}
      {page === "spending" && <Budgets budget={settings.budget} onChanged={onChanged} />}
      {page === "keys" && <Keys />}
      {page === "mcp" && <McpServers servers={settings.mcp ?? {}} onChanged={onChanged} />}
    </Dialog>
  );
}
