import { type ModelSettings, type Script, scriptedModel } from "errand";

/** The model at MODEL_URL, or with none, one that plays `script`. */
export async function modelOr(script: Script): Promise<ModelSettings> {
  const { MODEL_URL: baseUrl, MODEL_NAME: name = "", MODEL_KEY: apiKey } = process.env;
  return baseUrl ? { baseUrl, name, apiKey } : (await scriptedModel(script)).settings;
}
