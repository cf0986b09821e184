// npm runs this before it packs the package, and when that is installed from git. It needs no WebKit and no CMake.
import { buildCore } from "./lib/setup.mjs";

buildCore(true);
