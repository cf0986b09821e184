import { type ReactElement, useState } from "react";
import { formatBytes } from "../format";
import type { Download, ErrorInfo } from "../protocol";
import { fill, t } from "../strings";
import { send } from "../transport";

interface Props {
  /** The one that is under way. */
  download: Download | undefined;
  onInstalled(): void;
  onProblem(thrown: unknown): void;
}

/** Asks before it downloads. The download goes on if the dialog is closed. */
export function ModelInstaller({ download, onInstalled, onProblem }: Props): ReactElement {
  const [text, setText] = useState("");
  const [plan, setPlan] = useState<Download>();
  const [isBusy, setIsBusy] = useState(false);
  const source = text.trim() || undefined;

  const attempt = (work: Promise<void>): void => {
    onProblem(undefined);
    setIsBusy(true);
    work
      .catch((thrown: Partial<ErrorInfo>) => thrown.code !== "CANCELLED" && onProblem(thrown))
      .finally(() => setIsBusy(false));
  };
  const ask = (): void => attempt(send({ type: "plan_download", source }).then(setPlan));
  const install = (): void =>
    attempt(
      send({ type: "install_model", source })
        .then(onInstalled)
        .finally(() => setPlan(undefined)),
    );

  if (download) {
    const { name, bytes, doneBytes } = download;
    return (
      <div className="row">
        <label>
          {fill(t.downloaded, { name, done: formatBytes(doneBytes), size: formatBytes(bytes) })}
          <progress max={bytes} value={doneBytes} />
        </label>
        <button type="button" onClick={() => send({ type: "stop_download" }).catch(onProblem)}>
          {t.stop}
        </button>
      </div>
    );
  }
  if (plan) {
    return (
      <div className="row plan">
        <p role="status">{fill(t.downloadIt, { ...plan, size: formatBytes(plan.bytes - plan.doneBytes) })}</p>
        <button type="button" disabled={isBusy} onClick={() => setPlan(undefined)}>
          {t.cancel}
        </button>
        <button type="button" className="primary" disabled={isBusy} onClick={install}>
          {t.download}
        </button>
      </div>
    );
  }
  return (
    <div className="installer">
      <div className="row">
        <label>
          {t.getModel}
          <input
            name="source"
            value={text}
            placeholder="SmolLM3-3B"
            onChange={(event) => setText(event.target.value)}
            onKeyDown={(event) => {
              if (event.key !== "Enter" || event.nativeEvent.isComposing) return;
              event.preventDefault();
              ask();
            }}
          />
        </label>
        <button type="button" className="install" disabled={isBusy} onClick={ask}>
          {t.install}
        </button>
      </div>
      <small>{t.getModelDetail}</small>
    </div>
  );
}
