import { LoaderCircle, X } from "lucide-react";
import { type ReactElement, type ReactNode, useEffect, useRef } from "react";
import { t } from "../strings";

interface Props {
  title: string;
  className?: string;
  onClose(): void;
  children: ReactNode;
}

export function Dialog({ title, className, onClose, children }: Props): ReactElement {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>("[data-first]")?.focus();
  }, []);
  return (
    <dialog ref={dialog} tabIndex={-1} className={className} onClose={onClose} aria-label={title}>
      <header>
        <h2>{title}</h2>
        <button type="button" className="icon" aria-label={t.close} onClick={() => dialog.current?.close()}>
          <X />
        </button>
      </header>
      {children}
    </dialog>
  );
}

export function Problem({ text, advice }: { text: string | undefined; advice?: string }): ReactElement | null {
  return text ? (
    <p className="problem" role="alert">
      {advice && <b>{advice} </b>}
      {text}
    </p>
  ) : null;
}

export function Busy({ text = t.loading }: { text?: string }): ReactElement {
  return (
    <p className="progress" role="status">
      <LoaderCircle className="spin" />
      {text}
    </p>
  );
}

interface PagesProps<Name> {
  names: readonly Name[];
  current: Name;
  onChoose(name: NoInfer<Name>): void;
}

export function Pages<Name extends keyof typeof t>({ names, current, onChoose }: PagesProps<Name>): ReactElement {
  return (
    <div className="pages">
      {names.map((name) => (
        <button
          type="button"
          className="quiet"
          key={name}
          name={name}
          aria-pressed={name === current}
          onClick={() => onChoose(name)}
        >
          {t[name]}
        </button>
      ))}
    </div>
  );
}
