import * as Flags from '@oclif/core/flags';
import { defineCommand } from '../src/cli/command.ts';
import { connectionFlags, fileFlags, selectionFlags } from '../src/cli/flags.ts';
import { listRows, visibleQuarantines } from '../src/cli/list-rows.ts';
import { noJobsNotice, withJobs } from '../src/cli/session.ts';
import { EXIT } from '../src/errors.ts';
import { documentLines } from '../src/output/document.ts';
import { jobJson, jobNames, jobTable } from '../src/output/job-table.ts';
import { skippedLines } from '../src/output/skipped.ts';

export default defineCommand({
  name: 'list',
  usage: '[JOB...]',
  description: [
    'List ML jobs of every kind, with their state, ready pods, GPUs and health.',
    "A malformed job is a row like any other, with its fault named. The exit status is 0 whatever the jobs' health.",
  ],
  examples: [
    ['List the jobs in the current namespace', ''],
    ['List every MPIJob, with its operator and roles', 'mpijobs -A -o wide'],
    ['List the jobs in a dump', '-f dump.yaml'],
  ],
  flags: {
    ...selectionFlags,
    ...fileFlags,
    output: Flags.option({
      char: 'o',
      options: ['wide', 'json', 'yaml', 'name'] as const,
      description: 'The format',
    })(),
    'no-headers': Flags.boolean({ description: 'Leave out the heading of the table' }),
    ...connectionFlags,
  },

  run: ({ words, flags, terminal }) =>
    withJobs({ words, flags: { ...flags, 'no-probe': true }, terminal }, async (context, cluster) => {
      const { inventory } = context;
      const rows = await listRows(
        context,
        cluster ? await visibleQuarantines(cluster, inventory.query.namespace, terminal) : [],
      );
      const { output } = flags;
      if (output === 'json' || output === 'yaml') {
        terminal.print(documentLines(output, { jobs: rows.map(jobJson) }, inventory.skipped));
      } else if (rows.length === 0) {
        terminal.notice([noJobsNotice(inventory)]);
      } else if (output === 'name') {
        terminal.print(jobNames(rows));
      } else {
        const withNamespace = inventory.query.namespace === undefined;
        const options = {
          now: inventory.snapshot.now,
          withNamespace,
          wide: output === 'wide',
          headers: !flags['no-headers'],
        };
        terminal.print(jobTable(rows, options, terminal.style));
      }
      terminal.notice(skippedLines(inventory.skipped, terminal.noticeStyle));
      return EXIT.ok;
    }),
});
