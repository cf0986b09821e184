import { type ReactElement, useEffect, useState } from "react";
import { Problem } from "../components/Status";
import { Brand, ThreadList } from "../components/ThreadList";
import type { ThreadSummary } from "../protocol";
import { t } from "../strings";
import { send } from "../transport";
import { useAction } from "../useAction";
import { useThread } from "../useThread";
import { useWorkspace } from "../useWorkspace";
import { Inspector } from "./Inspector";

/** The browser saves it, since this page may write nothing through the host. */
async function download(threadId: string, user: string | undefined): Promise<void> {
  const href = URL.createObjectURL(new Blob([await send({ type: "report", threadId, user })]));
  Object.assign(document.createElement("a"), { href, download: "errand-report.md" }).click();
  URL.revokeObjectURL(href);
}

/** What `errand.inspect()` serves. */
export function InspectorPage(): ReactElement {
  const [{ threads, settings, problem }] = useWorkspace(false);
  const [chosen, setChosen] = useState<ThreadSummary>();
  useEffect(() => setChosen((before) => before ?? threads?.[0]), [threads]);
  const thread = useThread(chosen?.id, chosen?.user);
  const saving = useAction();
  return (
    <div className="app for-host">
      <nav className="sidebar">
        <Brand />
        <ThreadList threads={threads} current={chosen} onOpen={setChosen} />
      </nav>
      <main>
        <h1 className="unseen">{t.inspector}</h1>
        <Inspector
          thread={thread}
          settings={settings}
          onExport={() => chosen && saving.run(download(chosen.id, chosen.user))}
        />
        <Problem text={problem ?? thread.problem ?? saving.problem} />
      </main>
    </div>
  );
}
