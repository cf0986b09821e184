import { type ReactElement, useState } from "react";
import type { CatalogInfo, Settings } from "../protocol";
import { fill, t } from "../strings";
import { AboutYou } from "./AboutYou";
import { Dialog } from "./Dialog";
import { ModelForm } from "./ModelForm";
import { Shops } from "./Shops";

const STEPS = [t.askPlace, t.askShops, t.askModel];

interface Props {
  settings: Settings;
  catalogs: CatalogInfo[];
  onChanged(): void;
  onClose(): void;
}

/** The first run's way through the settings. Each choice is saved as it is made. */
export function Setup({ settings, catalogs, onChanged, onClose }: Props): ReactElement {
  const [step, setStep] = useState(0);
  const back = step > 0 && (
    <button type="button" name="back" onClick={() => setStep(step - 1)}>
      {t.back}
    </button>
  );
  return (
    <Dialog title={STEPS[step] ?? ""} className="settings setup" onClose={onClose}>
      <p className="steps" role="status">
        {fill(t.step, { step: step + 1, steps: STEPS.length })}
      </p>
      {step === 0 && <AboutYou isFirstRun />}
      {step === 1 && <Shops {...{ settings, catalogs, onChanged }} />}
      {step === 2 ? (
        <ModelForm model={settings.model} action={t.finish} onChanged={onChanged} onSaved={onClose}>
          {back}
        </ModelForm>
      ) : (
        <footer>
          {back}
          <button type="button" name="next" className="primary" onClick={() => setStep(step + 1)}>
            {t.next}
          </button>
        </footer>
      )}
    </Dialog>
  );
}
