// What a pod's status says of its containers.
import { at, listAt, numberAt, stringAt, type Json, type JsonObject } from '../json/value.ts';
import { trueCondition } from './conditions.ts';
import { parseTime } from './metadata.ts';
import { phaseOf } from './pods.ts';

export const statusesOf = (pod: JsonObject): Json[] => [
  ...listAt(pod, 'status', 'initContainerStatuses'),
  ...listAt(pod, 'status', 'containerStatuses'),
];

export const waitingReason = (status: Json): string => stringAt(status, 'state', 'waiting', 'reason') ?? '';

export function containerNamed(podOrTemplate: Json | undefined, name: string): Json | undefined {
  return ['containers', 'initContainers']
    .flatMap((list) => listAt(podOrTemplate, 'spec', list))
    .find((container) => at(container, 'name') === name);
}

export interface Failure {
  pod: JsonObject;
  /** Empty if the pod failed as a whole. */
  container: string;
  how: 'oom' | 'evicted' | 'exit';
  exitCode?: number;
  message: string;
  time: number | undefined;
  restarts: number;
  /** `over`: the container has been running again since. */
  standing: 'looping' | 'ended' | 'over';
}

export function failuresOf(pod: JsonObject): Failure[] {
  const disruption = phaseOf(pod) === 'Failed' ? trueCondition(pod, 'DisruptionTarget') : undefined;
  if (disruption ?? stringAt(pod, 'status', 'reason') === 'Evicted') {
    const message = stringAt(pod, 'status', 'message') ?? stringAt(disruption, 'message') ?? '';
    const time =
      stringAt(disruption, 'lastTransitionTime') ??
      stringAt(statusesOf(pod).at(-1), 'state', 'terminated', 'finishedAt');
    return [{ pod, container: '', how: 'evicted', message, time: parseTime(time), restarts: 0, standing: 'ended' }];
  }
  if (phaseOf(pod) === 'Succeeded') return [];
  return statusesOf(pod).flatMap((status): Failure[] => {
    const current = at(status, 'state', 'terminated');
    const end = current ?? at(status, 'lastState', 'terminated');
    const isLooping = waitingReason(status) === 'CrashLoopBackOff';
    const exitCode = numberAt(end, 'exitCode');
    if (!exitCode && !isLooping) return [];
    return [
      {
        ...{ pod, exitCode, container: stringAt(status, 'name') ?? '' },
        how: at(end, 'reason') === 'OOMKilled' ? 'oom' : 'exit',
        message: stringAt(end, 'message') ?? '',
        time: parseTime(stringAt(end, 'finishedAt')),
        restarts: numberAt(status, 'restartCount') ?? 0,
        standing: isLooping ? 'looping' : current ? 'ended' : 'over',
      },
    ];
  });
}
