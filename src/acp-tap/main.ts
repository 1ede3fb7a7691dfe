#!/usr/bin/env node
import { describeParent, ownDestination, PARENT_VARIABLE } from '../shim/lineage.js';
import { runTap } from '../shim/tap.js';
import { tapPrefix } from '../shim/tap-command.js';
import { RewritingPassage } from './rewriting-passage.js';
import { tapServersIn } from './tap-servers.js';

void runTap({
  protocol: 'acp',
  destination: ownDestination,
  environment: ({ db, run, recorder }) => ({ [PARENT_VARIABLE]: describeParent(db, run, recorder.key) }),
  clientPassage({ options, db, run, recorder }) {
    if (!options.tapMcp) return undefined;
    const shared = { db, run, parent: recorder.key, mask: options.mask, tapMcp: false };
    return new RewritingPassage(recorder, (line) =>
      tapServersIn(line, (name) => tapPrefix('mcp', { ...shared, name })),
    );
  },
});
