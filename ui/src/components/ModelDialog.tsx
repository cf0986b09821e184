import { type ReactElement, type SubmitEvent, useCallback, useState } from "react";
import type { ModelSettings } from "../protocol";
import { t } from "../strings";
import { messageOf, send } from "../transport";
import { Dialog, Problem } from "./Dialog";
import { LocalModels, localModelOf } from "./LocalModels";
import { ProviderFields, providerCommand } from "./ProviderFields";

interface Props {
  model: ModelSettings | undefined;
  onSaved(): void;
  onClose(): void;
}

const MODES = [
  ["rules", t.searchOnly, t.searchOnlyDetail],
  ["local", t.onThisComputer, t.onThisComputerDetail],
  ["provider", t.useModel, t.useModelDetail],
] as const;

export function ModelDialog({ model, onSaved, onClose }: Props): ReactElement {
  const [local, remote] = model?.provider === "local" ? [model] : [undefined, model];
  const [mode, setMode] = useState<(typeof MODES)[number][0]>(local ? "local" : remote ? "provider" : "rules");
  const [problem, setProblem] = useState<string>();
  const onProblem = useCallback((thrown: unknown): void => setProblem(thrown ? messageOf(thrown) : undefined), []);

  const save = async (event: SubmitEvent<HTMLFormElement>): Promise<void> => {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const chosen = mode === "local" ? localModelOf(form) : null;
    if (chosen === undefined) return setProblem(t.chooseModel);
    try {
      await send(
        mode === "provider" ? providerCommand(form, remote) : { type: "set_model", model: chosen, keepKey: false },
      );
      onSaved();
      onClose();
    } catch (thrown) {
      onProblem(thrown);
    }
  };

  return (
    <Dialog title={t.modelSettings} onClose={onClose}>
      <form onSubmit={save} autoComplete="off" spellCheck={false}>
        {MODES.map(([value, title, detail]) => (
          <label className="choice" key={value}>
            <input
              type="radio"
              name="mode"
              value={value}
              checked={mode === value}
              onChange={() => {
                setMode(value);
                setProblem(undefined);
              }}
            />
            <span>
              {title}
              <small>{detail}</small>
            </span>
          </label>
        ))}
        {mode === "local" && <LocalModels model={local} onChanged={onSaved} onProblem={onProblem} />}
        {mode === "provider" && <ProviderFields model={remote} onProblem={onProblem} />}
        <Problem text={problem} />
        <footer>
          <button type="button" onClick={onClose}>
            {t.cancel}
          </button>
          <button type="submit" className="primary">
            {t.save}
          </button>
        </footer>
      </form>
    </Dialog>
  );
}
