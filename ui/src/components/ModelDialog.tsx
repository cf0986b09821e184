import { type ReactElement, type SubmitEvent, useEffect, useRef, useState } from "react";
import type { ModelSettings, ProviderInfo } from "../protocol";
import { fill, t } from "../strings";
import { messageOf, send } from "../transport";

interface Props {
  model: ModelSettings | undefined;
  onSaved(): void;
  onClose(): void;
}

export function ModelDialog({ model, onSaved, onClose }: Props): ReactElement {
  const variable = typeof model?.apiKey === "object" && "env" in model.apiKey ? model.apiKey.env : undefined;
  const hasPastedKey = model?.apiKey !== undefined && variable === undefined;
  const [hasNewAddress, setHasNewAddress] = useState(false);
  const [usesModel, setUsesModel] = useState(model !== undefined);
  const [keySource, setKeySource] = useState(hasPastedKey ? "paste" : variable ? "env" : "none");
  const [problem, setProblem] = useState<string>();
  const [providers, setProviders] = useState<ProviderInfo[]>([]);
  const [provider, setProvider] = useState(model?.provider ?? "");
  const preset = providers.find(({ id }) => id === provider);
  const isSameProvider = provider === (model?.provider ?? "");
  // A key is for one service, so a new address starts with none.
  const keepsVariable = isSameProvider && !hasNewAddress;
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);

  useEffect(() => {
    send({ type: "providers" }).then(setProviders, (thrown) => setProblem(messageOf(thrown)));
  }, []);

  const save = async (event: SubmitEvent<HTMLFormElement>): Promise<void> => {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const field = (name: string): string => String(form.get(name) ?? "").trim();
    const apiKey = keySource === "env" ? { env: field("variable") } : field("key") || undefined;
    const [baseUrl, name] = [field("baseUrl") || undefined, field("name")];
    // What only the settings file can say, such as a price, holds for the model that it was said of.
    const kept =
      isSameProvider && baseUrl === model?.baseUrl ? (name === model?.name ? model : { api: model?.api }) : {};
    const next = usesModel ? { ...kept, provider: provider || undefined, baseUrl, name, apiKey } : null;
    try {
      await send({
        type: "set_model",
        model: next,
        keepKey: keySource === "paste" && !apiKey,
        saveKey: form.has("saveKey"),
      });
      onSaved();
      onClose();
    } catch (thrown) {
      setProblem(messageOf(thrown));
    }
  };

  return (
    <dialog ref={dialog} onClose={onClose} aria-label={t.modelSettings}>
      <form onSubmit={save} autoComplete="off" spellCheck={false}>
        <h2>{t.modelSettings}</h2>
        {[false, true].map((choice) => (
          <label className="choice" key={String(choice)}>
            <input
              type="radio"
              name="mode"
              value={String(choice)}
              checked={usesModel === choice}
              onChange={() => setUsesModel(choice)}
            />
            <span>
              {choice ? t.useModel : t.searchOnly}
              <small>{choice ? t.useModelDetail : t.searchOnlyDetail}</small>
            </span>
          </label>
        ))}
        {usesModel && (
          <>
            <label>
              {t.provider}
              <select name="provider" value={provider} onChange={(event) => setProvider(event.target.value)}>
                <option value="">{t.otherProvider}</option>
                {providers.map(({ id, title }) => (
                  <option key={id} value={id}>
                    {title}
                  </option>
                ))}
              </select>
            </label>
            <label>
              {t.address}
              <input
                key={provider}
                name="baseUrl"
                onChange={(event) => setHasNewAddress(event.target.value !== (model?.baseUrl ?? ""))}
                required={!provider}
                defaultValue={isSameProvider ? model?.baseUrl : ""}
                placeholder={preset?.baseUrl ?? "http://127.0.0.1:8080/v1"}
              />
            </label>
            <label>
              {t.modelName}
              <input name="name" required defaultValue={model?.name} />
            </label>
            <label>
              {t.key}
              <select value={keySource} onChange={(event) => setKeySource(event.target.value)}>
                <option value="none">{preset?.keyEnv ? fill(t.keyUsual, { name: preset.keyEnv }) : t.keyNone}</option>
                <option value="paste">{t.keyPaste}</option>
                <option value="env">{t.keyEnv}</option>
              </select>
            </label>
            {keySource === "paste" && (
              <label>
                {t.keyValue}
                <input
                  name="key"
                  type="password"
                  required={!hasPastedKey}
                  placeholder={hasPastedKey ? t.keyIsSet : ""}
                />
              </label>
            )}
            {keySource === "paste" && (
              <label className="choice">
                <input type="checkbox" name="saveKey" defaultChecked={typeof model?.apiKey !== "string"} />
                <span>
                  {t.keySave}
                  <small>{t.keyNotSaved}</small>
                </span>
              </label>
            )}
            {keySource === "env" && (
              <label>
                {t.keyVariable}
                <input
                  key={String(keepsVariable)}
                  name="variable"
                  required
                  defaultValue={keepsVariable ? variable : ""}
                  placeholder="OPENAI_API_KEY"
                />
              </label>
            )}
          </>
        )}
        {problem && (
          <p className="problem" role="alert">
            {problem}
          </p>
        )}
        <footer>
          <button type="button" onClick={onClose}>
            {t.cancel}
          </button>
          <button type="submit" className="primary">
            {t.save}
          </button>
        </footer>
      </form>
    </dialog>
  );
}
