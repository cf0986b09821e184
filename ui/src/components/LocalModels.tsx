import { type ReactElement, useCallback, useEffect, useState } from "react";
import { formatBytes } from "../format";
import type { LocalModels as Listing, ModelSettings, NearbyServer } from "../protocol";
import { fill, t } from "../strings";
import { send } from "../transport";
import { ModelInstaller } from "./ModelInstaller";
import { RemoveButton } from "./RemoveButton";

const POLL_MS = 400;

interface Props {
  /** The local model that is in use. */
  model: ModelSettings | undefined;
  onChanged(): void;
  onProblem(thrown: unknown): void;
}

/** What the form asks for, once these fields are in it. */
export function localModelOf(form: FormData): ModelSettings | undefined {
  const [file, chosen] = [String(form.get("file") ?? "").trim(), form.get("local")];
  if (chosen) return JSON.parse(String(chosen));
  return file ? { provider: "local", name: file } : undefined;
}

export function LocalModels({ model, onChanged, onProblem }: Props): ReactElement {
  const [listing, setListing] = useState<Listing>();
  const [servers, setServers] = useState<NearbyServer[]>([]);
  const [chosen, setChosen] = useState<string>();

  const refresh = useCallback(() => send({ type: "local_models" }).then(setListing, onProblem), [onProblem]);
  useEffect(() => {
    refresh();
    send({ type: "nearby_servers" }).then(setServers, onProblem);
    const timer = setInterval(refresh, POLL_MS);
    return () => clearInterval(timer);
  }, [refresh, onProblem]);

  const remove = (name: string): unknown =>
    send({ type: "remove_model", name }).then(onChanged, onProblem).finally(refresh);
  const option = (settings: ModelSettings, detail: string, disabled = false): ReactElement => {
    const value = JSON.stringify(settings);
    const checked = !disabled && value === (chosen ?? JSON.stringify(model));
    return (
      <label className="choice">
        <input type="radio" name="local" {...{ value, checked, disabled }} onChange={() => setChosen(value)} />
        <span>
          {settings.name}
          <small>{detail}</small>
        </span>
      </label>
    );
  };

  const installed = listing?.installed.filter(({ name, isWhole }) => isWhole || name !== listing.download?.name) ?? [];
  const file = listing && !installed.some(({ name }) => name === model?.name) ? model?.name : undefined;
  return (
    <fieldset className="local-models" aria-label={t.onThisComputer}>
      {installed.map(({ name, bytes, isWhole }) => (
        <div className="row" key={`${name} ${isWhole}`}>
          {option(
            name === model?.name ? model : { provider: "local", name },
            isWhole ? formatBytes(bytes) : fill(t.unfinished, { size: formatBytes(bytes) }),
            !isWhole,
          )}
          <RemoveButton what={name} onRemove={() => remove(name)} />
        </div>
      ))}
      {servers.flatMap(({ title, models }) =>
        models.map((settings) => (
          <div className="row" key={`${title} ${settings.name}`}>
            {option(settings, fill(t.runningIn, { server: title }))}
          </div>
        )),
      )}
      <ModelInstaller
        download={listing?.download}
        onProblem={onProblem}
        onInstalled={() => {
          setChosen(undefined);
          onChanged();
        }}
      />
      <label>
        {t.modelFile}
        <input key={file} name="file" defaultValue={file} placeholder="/…/model.gguf" onChange={() => setChosen("")} />
      </label>
    </fieldset>
  );
}
