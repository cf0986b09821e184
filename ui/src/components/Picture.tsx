import { type ReactElement, useEffect, useRef, useState } from "react";
import { send } from "../transport";

/** A browser has six connections to a server, and a slow shop's pictures must not take them all. */
const lanes: Promise<unknown>[] = [Promise.resolve(), Promise.resolve()];

function inTurn(work: () => unknown): void {
  lanes.push(Promise.resolve(lanes.shift()).then(work));
}

/** Fetched once it is in view, so that an old thread does not call on every shop in it. One that fails leaves no gap. */
export function Picture({ url }: { url: string }): ReactElement | null {
  const [data, setData] = useState<string | null>();
  const frame = useRef<HTMLDivElement>(null);
  useEffect(() => {
    let isShown = true;
    const observer = new IntersectionObserver((entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      inTurn(() => isShown && send({ type: "picture", url }).then(setData, () => setData(null)));
    });
    if (frame.current) observer.observe(frame.current);
    return () => {
      isShown = false;
      observer.disconnect();
    };
  }, [url]);
  return data === null ? null : (
    <div className="picture" ref={frame}>
      {data && <img src={data} alt="" onError={() => setData(null)} />}
    </div>
  );
}
