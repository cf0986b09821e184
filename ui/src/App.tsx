import { Menu, PanelRight } from "lucide-react";
import { type ReactElement, useCallback, useEffect, useState, useSyncExternalStore } from "react";
import { Composer } from "./components/Composer";
import { Conversation } from "./components/Conversation";
import { ImportDialog } from "./components/ImportDialog";
import { SettingsDialog } from "./components/SettingsDialog";
import { Setup } from "./components/Setup";
import { type Panel, Sidebar } from "./components/Sidebar";
import { ThreadActions } from "./components/ThreadActions";
import { Watches } from "./components/Watches";
import { Welcome } from "./components/Welcome";
import { subscribe } from "./feed";
import { nextFile, useFiles } from "./files";
import { Inspector } from "./inspector/Inspector";
import type { Event } from "./protocol";
import { fill, t } from "./strings";
import { messageOf, send } from "./transport";
import { useThread } from "./useThread";
import { useWorkspace } from "./useWorkspace";

/** In a narrower window the inspector covers the thread. */
const ROOM_FOR_INSPECTOR = matchMedia("(min-width: 1100px)");

function onRoomChange(listener: () => void): () => void {
  ROOM_FOR_INSPECTOR.addEventListener("change", listener);
  return () => ROOM_FOR_INSPECTOR.removeEventListener("change", listener);
}

export function App(): ReactElement {
  // The open thread is kept in the address, so that a reload comes back to it.
  const [threadId, setThreadId] = useState(
    () => new URLSearchParams(location.hash.slice(1)).get("thread") ?? undefined,
  );
  const hasRoom = useSyncExternalStore(onRoomChange, () => ROOM_FOR_INSPECTOR.matches);
  const [isWide, setIsWide] = useState(false);
  const [inspects, setInspects] = useState(() => localStorage.getItem("inspects") === "true" && hasRoom);
  useEffect(() => localStorage.setItem("inspects", String(inspects)), [inspects]);
  const [showsMenu, setShowsMenu] = useState(false);
  const [panel, setPanel] = useState<Panel>();
  const [savedPath, setSavedPath] = useState<string>();
  const [refusal, setRefusal] = useState<string>();
  const [workspace, refresh] = useWorkspace();
  const thread = useThread(threadId);
  const { isHovering, waiting, done } = useFiles();

  const open = useCallback((id: string | undefined): void => {
    location.replace(`#${id === undefined ? "" : new URLSearchParams({ thread: id })}`);
    setThreadId(id);
    setShowsMenu(false);
    setSavedPath(undefined);
    setRefusal(undefined);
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

  useEffect(() => {
    if (!showsMenu) return;
    const close = (event: unknown): void => setShowsMenu(event instanceof KeyboardEvent && event.key !== "Escape");
    window.addEventListener("keydown", close);
    window.addEventListener("resize", close);
    return () => {
      window.removeEventListener("keydown", close);
      window.removeEventListener("resize", close);
    };
  }, [showsMenu]);

  const stop = (): void => {
    if (threadId) send({ type: "cancel", threadId }).catch((thrown) => setRefusal(messageOf(thrown)));
  };

  const save = (kind: "conversation" | "report"): void => {
    if (threadId)
      send({ type: "export", threadId, what: { kind } }).then(setSavedPath, (thrown) => setRefusal(messageOf(thrown)));
  };

  const { settings, threads, catalogs = [] } = workspace;
  const hasModel = settings?.model !== undefined;
  const mend = useCallback(() => setPanel(hasModel ? "model" : "shops"), [hasModel]);
  const title = threads?.find(({ id }) => id === threadId)?.title ?? thread.turns[0]?.query ?? t.newQuestion;
  const closePanel = (): void => setPanel(undefined);
  const problem = refusal ?? workspace.problem ?? thread.problem;
  return (
    <div className="app" data-menu={showsMenu}>
      <Sidebar
        workspace={workspace}
        threadId={threadId}
        onOpen={open}
        onShow={(panel) => {
          setPanel(panel);
          setShowsMenu(false);
        }}
      />
      {showsMenu && <button type="button" className="scrim" aria-label={t.close} onClick={() => setShowsMenu(false)} />}
      <main inert={showsMenu || (inspects && (isWide || !hasRoom))}>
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
            name="inspector"
            aria-label={t.inspector}
            aria-pressed={inspects}
            onClick={() => setInspects(!inspects)}
          >
            <PanelRight />
            <span>{t.inspector}</span>
          </button>
        </header>
        {threadId === undefined ? (
          <Welcome
            catalogs={workspace.catalogs}
            sources={workspace.sources}
            onAsk={ask}
            onSetUp={() => setPanel("setup")}
          />
        ) : (
          <Conversation key={threadId} thread={thread} budgetUsd={settings?.budget.taskUsd} onAsk={ask} onMend={mend} />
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
      {inspects && (
        <Inspector
          thread={thread}
          settings={settings}
          onExport={() => save("report")}
          panel={{ isWide, onWiden: setIsWide, onClose: () => setInspects(false) }}
        />
      )}
      {panel === "setup" && settings && <Setup {...{ settings, catalogs }} onChanged={refresh} onClose={closePanel} />}
      {panel && panel !== "setup" && panel !== "watches" && settings && (
        <SettingsDialog first={panel} {...{ settings, catalogs }} onChanged={refresh} onClose={closePanel} />
      )}
      {waiting[0] && <ImportDialog key={done} file={waiting[0]} onImported={refresh} onClose={nextFile} />}
      {isHovering && <p className="drop">{t.dropHere}</p>}
      {panel === "watches" && <Watches onClose={closePanel} />}
    </div>
  );
}
