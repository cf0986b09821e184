import { type ReactElement, type ReactNode, useCallback, useState } from "react";
import type { Command, ModelSettings } from "../protocol";
import { t } from "../strings";
import { send } from "../transport";
import { useAction } from "../useAction";
import { LocalModels, localModelOf } from "./LocalModels";
import { isSignedIn, OpenRouter, openRouterModelOf } from "./OpenRouter";
import { ProviderFields, providerCommand } from "./ProviderFields";
import { Problem } from "./Status";

interface Props {
  model: ModelSettings | undefined;
  /** The words on the button that saves. */
  action: string;
  onChanged(): void;
  onSaved(): void;
  /** More buttons. */
  children?: ReactNode;
}

const MODES = [
  ["rules", t.searchOnly, t.searchOnlyDetail],
  ["local", t.onThisComputer, t.onThisComputerDetail],
  ["openrouter", t.openRouter, t.openRouterDetail],
  ["provider", t.useModel, t.useModelDetail],
] as const;
type Mode = (typeof MODES)[number][0];

function commandOf(mode: Mode, form: FormData, remote: ModelSettings | undefined): Command & { type: "set_model" } {
  if (mode === "provider") return providerCommand(form, remote);
  const model = mode === "rules" ? null : mode === "local" ? localModelOf(form) : openRouterModelOf(form, remote);
  if (model === undefined) throw { code: "INVALID_INPUT", message: mode === "local" ? t.chooseModel : t.signInFirst };
  return { type: "set_model", model, keepKey: false };
}

export function ModelForm({ model, action, onChanged, onSaved, children }: Props): ReactElement {
  const [local, remote] = model?.provider === "local" ? [model] : [undefined, model];
  const [mode, setMode] = useState<Mode>(
    local ? "local" : isSignedIn(remote) ? "openrouter" : remote ? "provider" : "rules",
  );
  const [works, setWorks] = useState(false);
  const { isBusy, problem, advice, run } = useAction();
  const onProblem = useCallback(
    (thrown: unknown) => void run(thrown ? Promise.reject(thrown) : Promise.resolve()),
    [run],
  );

  const save = async (form: HTMLFormElement): Promise<void> => {
    await send(commandOf(mode, new FormData(form), remote));
    onChanged();
    onSaved();
  };
  const check = async (form: HTMLFormElement): Promise<void> => {
    const { model, keepKey } = commandOf(mode, new FormData(form), remote);
    if (model) await send({ type: "check_model", model, keepKey });
  };

  return (
    <form
      autoComplete="off"
      spellCheck={false}
      onChange={() => setWorks(false)}
      onSubmit={(event) => {
        event.preventDefault();
        run(save(event.currentTarget));
      }}
    >
      <div className="modes">
        {MODES.map(([value, title, detail]) => (
          <label className="choice" key={value}>
            <input
              type="radio"
              name="mode"
              value={value}
              checked={mode === value}
              onChange={() => {
                setMode(value);
                onProblem(undefined);
              }}
            />
            <span>
              {title}
              <small>{detail}</small>
            </span>
          </label>
        ))}
      </div>
      {mode === "local" && <LocalModels model={local} onChanged={onChanged} onProblem={onProblem} />}
      {mode === "openrouter" && <OpenRouter model={remote} onProblem={onProblem} />}
      {mode === "provider" && <ProviderFields model={remote} onProblem={onProblem} />}
      <Problem text={problem} advice={advice} />
      <footer>
        <p className="success" role="status">
          {works && !isBusy && t.works}
        </p>
        {mode !== "rules" && (
          <button
            type="button"
            name="check"
            disabled={isBusy}
            onClick={({ currentTarget: { form } }) => form?.reportValidity() && run(check(form)).then(setWorks)}
          >
            {isBusy ? t.checking : t.check}
          </button>
        )}
        {children}
        <button type="submit" className="primary" disabled={isBusy}>
          {action}
        </button>
      </footer>
    </form>
  );
}
