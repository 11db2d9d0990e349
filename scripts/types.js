// Writes the package's one file of types, and holds it against the checked-in report. `--update` rewrites the report.
// `--no-report` writes only the types, so that a stale report stops no install.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { Extractor, ExtractorConfig } from '@microsoft/api-extractor';

const LOOSE = 'dist/loose-types';

execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.types.json'], { stdio: 'inherit' });
const silent = { default: { logLevel: 'none' } };
const config = ExtractorConfig.prepare({
  packageJsonFullPath: resolve('package.json'),
  configObjectFullPath: undefined,
  configObject: {
    projectFolder: resolve('.'),
    mainEntryPointFilePath: `${LOOSE}/index.d.ts`,
    newlineKind: 'lf',
    compiler: {
      overrideTsconfig: {
        compilerOptions: { module: 'nodenext', target: 'esnext', strict: true, skipLibCheck: true, types: ['node'] },
        files: [`${LOOSE}/index.d.ts`],
      },
    },
    apiReport: {
      enabled: !process.argv.includes('--no-report'),
      reportFolder: 'test/api',
      reportTempFolder: LOOSE,
      reportFileName: 'tare',
      includeForgottenExports: true,
    },
    dtsRollup: { enabled: true, untrimmedFilePath: 'dist/types/index.d.ts' },
    messages: { extractorMessageReporting: silent, tsdocMessageReporting: silent },
  },
});
const { succeeded } = Extractor.invoke(config, { localBuild: process.argv.includes('--update') });
rmSync(LOOSE, { recursive: true });
if (!succeeded) {
  console.error('The public types have changed. If released programs still compile, run `npm run api -- --update`.');
  process.exit(1);
}
