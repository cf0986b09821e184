import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

// Nothing is inlined, since the pages' security policy allows a data: URL only for a picture.
export default defineConfig({ plugins: [react()], build: { assetsInlineLimit: 0 } });
