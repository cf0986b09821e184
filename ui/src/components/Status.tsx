import { LoaderCircle } from "lucide-react";
import type { ReactElement } from "react";
import { t } from "../strings";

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
