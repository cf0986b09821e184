import { type ReactElement, useEffect, useRef, useState } from "react";
import { send } from "../transport";

/** Fetched once it is in view, so that an old thread does not call on every shop in it. One that fails leaves no gap. */
export function Picture({ url }: { url: string }): ReactElement | null {
  const [data, setData] = useState<string | null>();
  const frame = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      send({ type: "picture", url }).then(setData, () => setData(null));
    });
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, [url]);
  return data === null ? null : (
    <div className="picture" ref={frame}>
      {data && <img src={data} alt="" onError={() => setData(null)} />}
    </div>
  );
}
