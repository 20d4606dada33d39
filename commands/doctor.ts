import * as Flags from '@oclif/core/flags';
import { jobsArg, MljobCommand } from '../src/cli/command.ts';
import { connectionFlags, fileFlags, manifestFlag, probeFlag, secretsFlag, selectionFlags } from '../src/cli/flags.ts';
import { runDoctor } from '../src/cli/flows/doctor.ts';

export default class Doctor extends MljobCommand {
  static override id = 'doctor';
  static override summary = 'Find what is broken, who wrote it and how to fix it';
  static override usage = '[JOB...]';
  static override description = [
    'Find what is broken in ML jobs: the object, the field, who wrote it, who suffers from it, and how to fix it. For a job that is not running, it gives the cause and says whether waiting will help. Without a job, kind or label, it also looks for leftovers.',
    'What could not be read is listed as not checked. The exit status is 0 without errors, 1 with errors, and 2 if the check could not run or was incomplete.',
    "--log matches each decode error in an operator's log to the job that caused it. It reads the errors of json-iterator and encoding/json within klog, logrus and zap lines. The confidence is high if one job alone fits best, medium if others fit as well, and low if another fits better.",
  ].join('\n\n');
  static override examples = [
    { description: 'Find the job that has stopped an operator for everyone', command: '-A' },
    { description: 'Check one job', command: 'mpijob/allreduce -n team-a' },
    { description: 'Find out whose job an error in the log is about', command: '-A --log operator.log' },
    {
      description: 'Check manifests before submitting them, and fail on warnings too',
      command: '-f jobs/ --fail-on warning',
    },
    { description: 'Ask the cluster whether a manifest would start now', command: '-f job.yaml --against-cluster' },
  ];
  static override args = jobsArg;
  static override flags = {
    ...selectionFlags,
    ...fileFlags,
    'against-cluster': Flags.boolean({
      description: 'With -f, do ask the cluster: would the jobs start now? Nothing is stored',
    }),
    ...manifestFlag,
    output: Flags.option({ char: 'o', options: ['json', 'yaml', 'sarif'] as const, description: 'The format' })(),
    log: Flags.string({
      helpValue: 'FILE|-',
      description: "An operator's log: say which job each error in it is about",
    }),
    'fail-on': Flags.option({
      options: ['error', 'warning', 'never'] as const,
      default: 'error' as const,
      description: 'The least severity that gives exit status 1',
    })(),
    only: Flags.string({ multiple: true, helpValue: 'RULE', description: 'Run only this rule or category' }),
    skip: Flags.string({ multiple: true, helpValue: 'RULE', description: 'Leave out this rule or category' }),
    ...probeFlag,
    ...secretsFlag,
    ...connectionFlags,
  };

  async run(): Promise<number> {
    return runDoctor(await this.invocation(Doctor));
  }
}
