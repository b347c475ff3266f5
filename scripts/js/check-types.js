// `tsc --checkJs` with tsconfig.json, less the exempt files: npm run types
//
// tsc's own `exclude` cannot do this, because tsc still reports on an excluded file that a checked one imports.

import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import ts from "typescript";
import { EXEMPT } from "./exempt.js";

const root = fileURLToPath(new URL("../..", import.meta.url));
const exempt = new Set(EXEMPT.map((path) => resolve(root, path)));

const { config, error } = ts.readConfigFile(resolve(root, "tsconfig.json"), ts.sys.readFile);
const { fileNames, options, errors } = ts.parseJsonConfigFileContent(config, ts.sys, root);
const checked = fileNames.filter((path) => !exempt.has(resolve(path)));
const program = ts.createProgram(checked, options);

const problems = [...(error ? [error] : []), ...errors, ...program.getOptionsDiagnostics()];
for (const path of checked) {
  const file = program.getSourceFile(path);
  problems.push(...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file));
}

process.stderr.write(ts.formatDiagnostics(problems, ts.createCompilerHost(options)));
process.exitCode = problems.length ? 1 : 0;
