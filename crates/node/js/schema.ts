// What we need of a Standard Schema (standardschema.dev), such as Zod's, Valibot's or ArkType's.

export type JsonSchema = Record<string, unknown>;

interface Issue {
  readonly message: string;
  readonly path?: ReadonlyArray<PropertyKey | { readonly key: PropertyKey }> | undefined;
}

type Verdict<Value> =
  { readonly value: Value; readonly issues?: undefined } | { readonly issues: ReadonlyArray<Issue> };

/** A Standard Schema that also gives JSON Schema. */
export interface StandardSchema<Value = unknown> {
  readonly "~standard": {
    readonly validate: (value: unknown) => Verdict<Value> | Promise<Verdict<Value>>;
    readonly jsonSchema: { readonly input: (options: { target: "draft-2020-12" }) => JsonSchema };
  };
}

/** A plain JSON Schema says nothing to the compiler, so its `Value` is whatever you state. */
export type Schema<Value> = StandardSchema<Value> | (JsonSchema & { "~standard"?: never });

/** Throws a TypeError if there is none. */
export function jsonSchemaOf(schema: Schema<unknown>): JsonSchema {
  const standard = schema?.["~standard"];
  if (!standard) return schema as JsonSchema;
  // Serialised, a validator's own object would pass for a schema that accepts anything.
  if (!standard.jsonSchema) throw new TypeError("it gives no JSON Schema. Use Zod 4.2 or later, or convert it");
  const { $schema, ...rest } = standard.jsonSchema.input({ target: "draft-2020-12" });
  return rest;
}

/** The core has checked the JSON Schema. This adds what only code can say: defaults, refinements and transforms. */
export async function refine<Value>(
  schema: Schema<Value>,
  value: unknown,
): Promise<{ value: Value } | { fault: string }> {
  const verdict = (await schema["~standard"]?.validate(value)) ?? { value: value as Value };
  if (!verdict.issues) return { value: verdict.value };
  const describe = ({ path = [], message }: Issue): string => {
    const place = Array.from(path, (step) => String(typeof step === "object" ? step.key : step)).join(".");
    return place ? `${place}: ${message}` : message;
  };
  return { fault: Array.from(verdict.issues, describe).join("; ") };
}
