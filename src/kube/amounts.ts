// What pods ask for, in thousandths, as the scheduler and quota count it.
import { at, listAt, objectAt, type Json, type JsonObject } from '../base/json/value.ts';
import { parseQuantity } from './quantity.ts';

export type Amounts = Map<string, bigint>;

type Side = 'requests' | 'limits';
/** Which resources to count, so that a large scan parses no others. */
type Filter = (name: string) => boolean;

export function amountsIn(resources: Json | undefined, only?: Filter): Amounts {
  return setAmounts(new Map(), objectAt(resources), only);
}

function setAmounts(amounts: Amounts, resources: JsonObject, only?: Filter): Amounts {
  for (const name in resources) if (!only || only(name)) amounts.set(name, parseQuantity(resources[name]) ?? 0n);
  return amounts;
}

/** A limit without a request is the request too. */
export function amountsOfContainer(container: Json, side: Side, only?: Filter): Amounts {
  const limits = amountsIn(at(container, 'resources', 'limits'), only);
  return side === 'limits' ? limits : setAmounts(limits, objectAt(container, 'resources', 'requests'), only);
}

export function addAmounts(total: Amounts, more: Amounts): Amounts {
  for (const [name, amount] of more) total.set(name, (total.get(name) ?? 0n) + amount);
  return total;
}

/** An init container runs beside the sidecars that were started before it. */
function amountsOfContainers(spec: Json | undefined, side: Side, only?: Filter): Amounts {
  const total: Amounts = new Map();
  const initPeaks: Amounts[] = [];
  for (const container of listAt(spec, 'initContainers')) {
    const amounts = amountsOfContainer(container, side, only);
    if (at(container, 'restartPolicy') === 'Always') addAmounts(total, amounts);
    else initPeaks.push(addAmounts(amounts, total));
  }
  for (const container of listAt(spec, 'containers')) addAmounts(total, amountsOfContainer(container, side, only));
  for (const peak of initPeaks) {
    for (const [name, amount] of peak) if (amount > (total.get(name) ?? 0n)) total.set(name, amount);
  }
  return total;
}

const POD_LEVEL_RESOURCE = /^(cpu|memory|hugepages-.*)$/;

/** https://github.com/kubernetes/component-helpers/blob/master/resource/helpers.go */
export function amountsOfPod(spec: Json | undefined, side: Side = 'requests', only?: Filter): Amounts {
  const total = amountsOfContainers(spec, side, only);
  if (spec && at(spec, 'resources')) {
    for (const [name, amount] of amountsOfContainer(spec, side, only)) {
      // A pod-level limit is the request only where no container has one.
      const applies = at(spec, 'resources', side, name) !== undefined || !total.has(name);
      if (applies && POD_LEVEL_RESOURCE.test(name)) total.set(name, amount);
    }
  }
  const overhead = at(spec, 'overhead');
  if (!overhead) return total;
  return addAmounts(
    total,
    amountsIn(overhead, (name) => (only?.(name) ?? true) && (side === 'requests' || total.has(name))),
  );
}

const BINARY_UNITS = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi'];

/** As a quantity that reads back as the same amount. */
export function formatAmount(thousandths: bigint): string {
  if (thousandths % 1000n !== 0n) return `${String(thousandths)}m`;
  let [amount, unit] = [thousandths / 1000n, 0];
  for (; amount > 0n && amount % 1024n === 0n && unit < BINARY_UNITS.length - 1; unit++) amount /= 1024n;
  return `${String(amount)}${BINARY_UNITS[unit] ?? ''}`;
}

/** Such a resource is never overcommitted, and comes in whole units. */
export const isExtendedResource = (name: string): boolean => name.includes('/') && !name.includes('kubernetes.io/');
