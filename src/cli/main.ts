#!/usr/bin/env node
// From Node 22.8 on, this keeps the compiled code of the modules that are loaded after it.
const modules: object & { enableCompileCache?(): void } = process.getBuiltinModule('node:module');
modules.enableCompileCache?.();

void import('./dispatch.js');
