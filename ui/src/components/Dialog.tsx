import { X } from "lucide-react";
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
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} className={className} onClose={onClose} aria-label={title}>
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

export function Problem({ text }: { text: string | undefined }): ReactElement | null {
  return text ? (
    <p className="problem" role="alert">
      {text}
    </p>
  ) : null;
}
