import { type ReactElement, useEffect, useState } from "react";
import type { Command, ModelSettings, ProviderInfo } from "../protocol";
import { fill, t } from "../strings";
import { send } from "../transport";

interface Props {
  model: ModelSettings | undefined;
  onProblem(thrown: unknown): void;
}

/** What the form asks for, once these fields are in it. */
export function providerCommand(form: FormData, model: ModelSettings | undefined): Command & { type: "set_model" } {
  const field = (name: string): string | undefined => String(form.get(name) ?? "").trim() || undefined;
  const [provider, baseUrl, name = "", env] = ["provider", "baseUrl", "name", "variable"].map(field);
  const apiKey = env ? { env } : field("key");
  // What only the settings file can say, such as a price, holds for the model that it was said of.
  const isSameServer = provider === model?.provider && baseUrl === model?.baseUrl;
  const kept = isSameServer ? (name === model?.name ? model : { api: model?.api }) : {};
  return {
    type: "set_model",
    model: { ...kept, provider, baseUrl, name, apiKey },
    keepKey: form.has("key") && !apiKey,
    saveKey: form.has("saveKey"),
  };
}

export function ProviderFields({ model, onProblem }: Props): ReactElement {
  const variable = typeof model?.apiKey === "object" && "env" in model.apiKey ? model.apiKey.env : undefined;
  const hasPastedKey = model?.apiKey !== undefined && variable === undefined;
  const [hasNewAddress, setHasNewAddress] = useState(false);
  const [keySource, setKeySource] = useState(hasPastedKey ? "paste" : variable ? "env" : "none");
  const [providers, setProviders] = useState<ProviderInfo[]>([]);
  const [provider, setProvider] = useState(model?.provider ?? "");
  const preset = providers.find(({ id }) => id === provider);
  const isSameProvider = provider === (model?.provider ?? "");
  // A key is for one service, so a new address starts with none.
  const keepsVariable = isSameProvider && !hasNewAddress;

  useEffect(() => {
    send({ type: "providers" }).then(setProviders, onProblem);
  }, [onProblem]);

  return (
    <div className="fields">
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
        <input key={provider} name="name" required defaultValue={isSameProvider ? model?.name : preset?.suggested} />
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
          <input name="key" type="password" required={!hasPastedKey} placeholder={hasPastedKey ? t.keyIsSet : ""} />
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
    </div>
  );
}
