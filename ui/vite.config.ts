import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

// Nothing is inlined, since the pages' security policy allows no data: URL.
export default defineConfig({ plugins: [react()], build: { assetsInlineLimit: 0 } });
