// npm run models -- [135m] [3b]
import { makeModel } from "./models/make.mjs";

const names = process.argv.slice(2);
for (const name of names.length > 0 ? names : ["135m"]) console.log(await makeModel(name));
