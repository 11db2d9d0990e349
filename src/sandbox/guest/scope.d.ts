// The code in this folder runs inside QuickJS, beside the model's program. scripts/build-guest.js makes one script of
// each `*.script.ts`, and ../prelude.ts puts those in a function that has these names in scope.

/** The worker's functions: see ../sandbox.entry.ts. */
declare const host: {
  request(index: number, kind: string, target: string, json: string): void;
  cancel(index: number): void;
  compute(request: string): string;
  write(line: string): void;
  returned(json: string | undefined): void;
  threw(message: string, stack: string): void;
};

/** The model's program. */
declare const program: () => Promise<unknown>;

/** Only the script for CSV has it. */
declare const Papa: {
  parse(text: string, options: object): { data: unknown[]; errors: { code: string; row: number }[] };
  unparse(rows: unknown, options: object): string;
};
