import { type ReactElement, useEffect, useState } from "react";
import type { ErrorInfo, ModelSettings } from "../protocol";
import { t } from "../strings";
import { send, transport } from "../transport";
import { Busy } from "./Status";

const PROVIDER = "openrouter";

interface Props {
  model: ModelSettings | undefined;
  onProblem(thrown: unknown): void;
}

const ownOf = (model: ModelSettings | undefined): ModelSettings | undefined =>
  model?.provider === PROVIDER ? model : undefined;

export function isSignedIn(model: ModelSettings | undefined): boolean {
  return Object(ownOf(model)?.apiKey).keyring === PROVIDER;
}

/** What the form asks for, once these fields are in it. */
export function openRouterModelOf(form: FormData, model: ModelSettings | undefined): ModelSettings | undefined {
  const [own, name, key] = [ownOf(model), String(form.get("name")).trim(), form.get("signedIn")];
  const kept = name === own?.name ? own : { baseUrl: own?.baseUrl };
  return key ? { ...kept, provider: PROVIDER, name, apiKey: JSON.parse(String(key)) } : undefined;
}

export function OpenRouter({ model, onProblem }: Props): ReactElement {
  const [key, setKey] = useState(isSignedIn(model) ? model?.apiKey : undefined);
  const [page, setPage] = useState<string>();
  const [suggested, setSuggested] = useState<string>();
  useEffect(() => {
    send({ type: "providers" }).then(
      (all) => setSuggested(all.find(({ id }) => id === PROVIDER)?.suggested),
      onProblem,
    );
    return () => void send({ type: "cancel_sign_in" }).catch(() => {});
  }, [onProblem]);

  const signIn = async (): Promise<void> => {
    onProblem(undefined);
    try {
      const url = await send({ type: "begin_sign_in", baseUrl: ownOf(model)?.baseUrl });
      setPage(url);
      transport.openLink(url);
      setKey(await send({ type: "finish_sign_in" }));
    } catch (thrown) {
      if ((thrown as ErrorInfo).code !== "CANCELLED") onProblem(thrown);
    }
    setPage(undefined);
  };

  return (
    <div className="page">
      {page ? (
        <div className="line">
          <Busy text={t.signingIn} />
          <button type="button" title={page} onClick={() => transport.openLink(page)}>
            {t.openPage}
          </button>
          <button type="button" onClick={() => send({ type: "cancel_sign_in" }).catch(onProblem)}>
            {t.cancel}
          </button>
        </div>
      ) : (
        <div className="line">
          <p className="success" role="status">
            {key && t.signedIn}
          </p>
          <button type="button" name="signIn" onClick={signIn}>
            {key ? t.signInAgain : t.signIn}
          </button>
        </div>
      )}
      {key && <input type="hidden" name="signedIn" value={JSON.stringify(key)} />}
      <label>
        {t.modelName}
        <input key={suggested} name="name" required defaultValue={ownOf(model)?.name ?? suggested} />
      </label>
    </div>
  );
}
