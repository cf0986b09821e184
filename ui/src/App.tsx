import { Menu, PanelRight } from "lucide-react";
import { type ReactElement, useCallback, useEffect, useState } from "react";
import { Composer } from "./components/Composer";
import { Conversation } from "./components/Conversation";
import { ModelDialog } from "./components/ModelDialog";
import { SettingsDialog } from "./components/SettingsDialog";
import { type Panel, Sidebar } from "./components/Sidebar";
import { ThreadActions } from "./components/ThreadActions";
import { ToolLog } from "./components/ToolLog";
import { Watches } from "./components/Watches";
import { Welcome } from "./components/Welcome";
import { subscribe } from "./feed";
import type { Event } from "./protocol";
import { fill, t } from "./strings";
import { messageOf, send } from "./transport";
import { useThread } from "./useThread";
import { useWorkspace } from "./useWorkspace";

export function App(): ReactElement {
  // The open thread is kept in the address, so that a reload comes back to it.
  const [threadId, setThreadId] = useState(
    () => new URLSearchParams(location.hash.slice(1)).get("thread") ?? undefined,
  );
  const [showsLog, setShowsLog] = useState(() => matchMedia("(min-width: 1100px)").matches);
  const [showsMenu, setShowsMenu] = useState(false);
  const [panel, setPanel] = useState<Panel>();
  const [savedPath, setSavedPath] = useState<string>();
  const [refusal, setRefusal] = useState<string>();
  const [workspace, refresh] = useWorkspace();
  const thread = useThread(threadId);

  const open = useCallback((id: string | undefined): void => {
    location.replace(`#${id === undefined ? "" : new URLSearchParams({ thread: id })}`);
    setThreadId(id);
    setShowsMenu(false);
    setSavedPath(undefined);
  }, []);

  const ask = useCallback(
    async (query: string): Promise<boolean> => {
      setRefusal(undefined);
      try {
        open((await send({ type: "submit", query, threadId })).threadId);
        return true;
      } catch (thrown) {
        setRefusal(messageOf(thrown));
        return false;
      }
    },
    [open, threadId],
  );

  // A task that could not use the journal is in no thread, so only its event tells of it.
  useEffect(() => {
    const onEvents = (events: Event[]): void => {
      for (const event of events) {
        const error = event.type === "done" ? event.error : undefined;
        if (error?.code === "STORAGE" || error?.code === "THREAD_BUSY") setRefusal(messageOf(error));
      }
    };
    return subscribe({ onEvents });
  }, []);

  const stop = (): void => {
    if (threadId) send({ type: "cancel", threadId }).catch((thrown) => setRefusal(messageOf(thrown)));
  };

  const save = (kind: "conversation" | "report"): void => {
    if (threadId)
      send({ type: "export", threadId, what: { kind } }).then(setSavedPath, (thrown) => setRefusal(messageOf(thrown)));
  };

  const { settings, threads } = workspace;
  const title = threads.find(({ id }) => id === threadId)?.title ?? thread.turns[0]?.query ?? t.newQuestion;
  const closePanel = (): void => setPanel(undefined);
  const problem = refusal ?? workspace.problem ?? thread.problem;
  return (
    <div className="app" data-menu={showsMenu}>
      <Sidebar workspace={workspace} threadId={threadId} onOpen={open} onShow={setPanel} />
      {showsMenu && <button type="button" className="scrim" aria-label={t.close} onClick={() => setShowsMenu(false)} />}
      <main>
        <header className="bar">
          <button type="button" className="icon menu" aria-label={t.menu} onClick={() => setShowsMenu(true)}>
            <Menu />
          </button>
          <h1>{title}</h1>
          {threadId !== undefined && thread.turns.length > 0 && (
            <ThreadActions
              key={threadId}
              {...{ threadId, title }}
              running={thread.running}
              onExport={() => save("conversation")}
              onRenamed={refresh}
              onDeleted={() => {
                open(undefined);
                refresh();
              }}
            />
          )}
          <button
            type="button"
            className="quiet"
            aria-label={t.toolLog}
            aria-pressed={showsLog}
            onClick={() => setShowsLog(!showsLog)}
          >
            <PanelRight />
            <span>{t.toolLog}</span>
          </button>
        </header>
        {threadId === undefined ? (
          <Welcome
            catalogs={workspace.catalogs}
            sources={workspace.sources}
            onAsk={ask}
            onChooseShops={() => setPanel("settings")}
          />
        ) : (
          <Conversation key={threadId} thread={thread} onAsk={ask} />
        )}
        {problem && (
          <p className="problem column" role="alert">
            {problem}
          </p>
        )}
        <p className="success column" role="status">
          {savedPath && fill(t.savedAs, { path: savedPath })}
        </p>
        <Composer running={thread.running} onAsk={ask} onStop={stop} />
      </main>
      {showsLog && <ToolLog thread={thread} onExport={() => save("report")} onClose={() => setShowsLog(false)} />}
      {panel === "model" && <ModelDialog model={settings?.model} onSaved={refresh} onClose={closePanel} />}
      {panel === "settings" && settings && (
        <SettingsDialog settings={settings} onChanged={refresh} onClose={closePanel} />
      )}
      {panel === "watches" && <Watches onClose={closePanel} />}
    </div>
  );
}
