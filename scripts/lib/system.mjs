// The system packages that each kind of work needs.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fail, say, step, succeeds } from "./run.mjs";

/** @typedef {{ what: string, debian: string, isPresent: () => boolean }} Need */

/** @param {string} program */
export const findProgram = (program) =>
  (process.env.PATH ?? "")
    .split(delimiter)
    .map((dir) => join(dir, program))
    .find(existsSync);

/** @param {string} program */
const onPath = (program) => () => findProgram(program) !== undefined;

const CHINESE_FONT = {
  what: "a Chinese font",
  debian: "fontconfig fonts-noto-cjk",
  isPresent: () => succeeds("fc-list", "--quiet", ":lang=zh-cn"),
};

/** @satisfies {Record<string, Need[]>} */
const NEEDS = {
  core: [{ what: "a C compiler", debian: "build-essential", isPresent: onPath("cc") }],
  infer: [
    { what: "CMake", debian: "cmake", isPresent: onPath("cmake") },
    { what: "a C++ compiler", debian: "build-essential", isPresent: onPath("c++") },
    {
      what: "libclang",
      debian: "libclang-dev",
      isPresent: () => succeeds("sh", "-c", "PATH=$PATH:/sbin ldconfig -p | grep -E 'libclang[-.][0-9s]'"),
    },
  ],
  test: [
    { what: "ps and pkill", debian: "procps", isPresent: onPath("pkill") },
    { what: "OpenSSL", debian: "openssl", isPresent: onPath("openssl") },
    { what: "Redis", debian: "redis-server", isPresent: onPath("redis-server") },
    { what: "D-Bus", debian: "dbus", isPresent: onPath("dbus-daemon") },
    { what: "GNOME Keyring", debian: "gnome-keyring", isPresent: onPath("gnome-keyring-daemon") },
  ],
  desktop: [
    { what: "pkg-config", debian: "pkg-config", isPresent: onPath("pkg-config") },
    {
      what: "WebKitGTK 4.1 with its headers",
      debian: "libwebkit2gtk-4.1-dev",
      isPresent: () => succeeds("pkg-config", "--exists", "webkit2gtk-4.1"),
    },
    {
      what: "the tray's library",
      debian: "libayatana-appindicator3-dev",
      isPresent: () => succeeds("pkg-config", "--exists", "ayatana-appindicator3-0.1"),
    },
    CHINESE_FONT,
  ],
  browserTest: [
    { what: "Chromium", debian: "chromium", isPresent: () => "CHROMIUM" in process.env || onPath("chromium")() },
    CHINESE_FONT,
  ],
  desktopTest: [
    { what: "WebKitWebDriver", debian: "webkit2gtk-driver", isPresent: onPath("WebKitWebDriver") },
    { what: "Xvfb", debian: "xvfb", isPresent: onPath("xvfb-run") },
    { what: "a window manager", debian: "openbox", isPresent: onPath("openbox") },
    { what: "wmctrl", debian: "wmctrl", isPresent: onPath("wmctrl") },
    { what: "xauth", debian: "xauth", isPresent: onPath("xauth") },
  ],
};

/**
 * Installs what is missing on Debian and Ubuntu, and names it elsewhere.
 * @param {(keyof typeof NEEDS)[]} kinds
 */
export function ensureSystem(...kinds) {
  if (!succeeds("cargo", "--version")) fail("Rust is missing. Install it from https://rustup.rs and try again.");
  if (process.platform === "darwin" && !succeeds("xcode-select", "--print-path")) {
    fail("Apple's command line tools are missing. Run `xcode-select --install` and try again.");
  }
  if (process.platform !== "linux" && kinds.includes("infer") && !succeeds("cmake", "--version")) {
    fail("CMake is missing, and errand-infer needs it. Install it from https://cmake.org and try again.");
  }
  // macOS and Windows come with their webview, and on Windows rustup asks for the compiler.
  if (process.platform !== "linux") return;

  const missing = kinds.flatMap((kind) => NEEDS[kind]).filter((need) => !need.isPresent());
  if (missing.length === 0) return;
  const packages = missing.flatMap((need) => need.debian.split(" "));
  const isRoot = process.getuid?.() === 0;
  if (!onPath("apt-get")() || !(isRoot || onPath("sudo")())) {
    const names = missing.map((need) => need.what).join(", ");
    fail(`please install ${names}, and try again. Debian calls them: ${packages.join(" ")}`);
  }
  say(`installing system packages${isRoot ? "" : " with sudo"}: ${packages.join(" ")}`);
  for (const args of [["update"], ["install", "--yes", "--no-install-recommends", ...packages]]) {
    const command = ["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", ...args];
    if (isRoot) step("env", command);
    else step("sudo", ["env", ...command]);
  }
}
