import { Cpu, Eye, Plus, Settings2 } from "lucide-react";
import type { ReactElement } from "react";
import { formatModel } from "../format";
import { t } from "../strings";
import type { Workspace } from "../useWorkspace";
import type { SettingsPage } from "./SettingsDialog";
import { Meter, spentOf } from "./Spending";
import { Brand, ThreadList } from "./ThreadList";

export type Panel = SettingsPage | "watches" | "setup";

interface Props {
  workspace: Workspace;
  threadId: string | undefined;
  onOpen(id: string | undefined): void;
  onShow(panel: Panel): void;
}

export function Sidebar({ workspace, threadId, onOpen, onShow }: Props): ReactElement {
  const { threads, settings, spentTodayUsd = 0 } = workspace;
  return (
    <nav className="sidebar">
      <Brand />
      <button type="button" className="new" onClick={() => onOpen(undefined)}>
        <Plus />
        {t.newQuestion}
      </button>
      <ThreadList threads={threads} current={{ id: threadId }} onOpen={({ id }) => onOpen(id)} />
      {settings && spentTodayUsd > 0 && (
        <button type="button" className="quiet today" onClick={() => onShow("spending")}>
          <small>{t.today}</small>
          <small>{spentOf(spentTodayUsd, settings.budget.dayUsd)}</small>
          <Meter label={t.today} value={spentTodayUsd} most={settings.budget.dayUsd} />
        </button>
      )}
      <button type="button" className="quiet" name="watches" onClick={() => onShow("watches")}>
        <Eye />
        {t.watches}
      </button>
      <button type="button" className="quiet" name="settings" disabled={!settings} onClick={() => onShow("shops")}>
        <Settings2 />
        {t.settings}
      </button>
      <button type="button" className="model" disabled={!settings} onClick={() => onShow("model")}>
        <Cpu />
        <span>
          {t.modelSettings}
          <small>{settings && (settings.model ? formatModel(settings.model.name) : t.searchOnly)}</small>
        </span>
      </button>
    </nav>
  );
}
