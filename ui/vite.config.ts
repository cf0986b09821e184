import { defineConfig } from "vite";

export default defineConfig({
  build: {
    // Nothing is inlined, since the pages' security policy allows a data: URL only for a picture.
    assetsInlineLimit: 0,
    // The icons say "use client", which means nothing here.
    rolldownOptions: {
      onLog: (level, log, show) => (log.code === "MODULE_LEVEL_DIRECTIVE" ? undefined : show(level, log)),
    },
  },
  // The same API as React's, in less memory.
  resolve: { alias: { "react-dom": "preact/compat", react: "preact/compat" } },
});
