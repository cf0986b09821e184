import { Download, Pencil, Trash2 } from "lucide-react";
import { type ReactElement, useState } from "react";
import { fieldsOf } from "../form";
import { t } from "../strings";
import { send } from "../transport";
import { useAction } from "../useAction";
import { Dialog } from "./Dialog";
import { Problem } from "./Status";

interface Props {
  threadId: string;
  title: string;
  running: boolean;
  onExport(): void;
  onRenamed(): void;
  onDeleted(): void;
}

export function ThreadActions({ threadId, title, running, onExport, onRenamed, onDeleted }: Props): ReactElement {
  const [asking, setAsking] = useState<"rename" | "deleteThread">();
  const { isBusy, problem, run } = useAction();
  const close = (): void => setAsking(undefined);
  const confirm = (name: string): Promise<void> =>
    asking === "rename"
      ? send({ type: "rename_thread", threadId, title: name }).then(onRenamed)
      : send({ type: "delete_thread", threadId }).then(onDeleted);
  const button = (label: string, icon: ReactElement, onClick: () => void, disabled = false): ReactElement => (
    <button type="button" className="icon" aria-label={label} title={label} {...{ onClick, disabled }}>
      {icon}
    </button>
  );

  return (
    <>
      {button(t.rename, <Pencil />, () => setAsking("rename"))}
      {button(t.exportThread, <Download />, onExport)}
      {button(t.deleteThread, <Trash2 />, () => setAsking("deleteThread"), running)}
      {asking && (
        <Dialog title={t[asking]} onClose={close}>
          <form onSubmit={(event) => run(confirm(fieldsOf(event)("title") ?? "").then(close))}>
            {asking === "rename" ? (
              <input name="title" data-first required aria-label={t.rename} defaultValue={title} />
            ) : (
              <p>{t.reallyDelete}</p>
            )}
            <Problem text={problem} />
            <footer>
              <button type="button" onClick={close}>
                {t.cancel}
              </button>
              <button type="submit" className="primary" disabled={isBusy}>
                {asking === "rename" ? t.save : t.deleteThread}
              </button>
            </footer>
          </form>
        </Dialog>
      )}
    </>
  );
}
