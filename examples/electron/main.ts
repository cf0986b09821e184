import { join } from "node:path";
import { app, BrowserWindow, ipcMain } from "electron";
import { Errand } from "errand";

async function start(): Promise<void> {
  const errand = await Errand.open({ dataDir: join(app.getPath("userData"), "errand"), shopping: true });
  const window = new BrowserWindow({ webPreferences: { preload: join(import.meta.dirname, "preload.cjs") } });
  const stopListening = errand.on((event) => window.webContents.send("event", event));
  window.on("closed", stopListening);
  ipcMain.handle("ask", async (_, query: string) => (await errand.submit({ query })).threadId);
  app.on("window-all-closed", () => void errand.close().then(() => app.quit()));
  await window.loadFile("index.html");
}

// Not awaited, since Electron is not ready until this module has been evaluated.
void app.whenReady().then(start);
