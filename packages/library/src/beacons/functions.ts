import { combineBeacons } from '@brine/beacons';
import { errorMessage } from '@brine/host';
import { defineFunction, isPlan, type Outcome, type Plan, param, succeeded } from '@brine/plugin';
import { Dict, type Fields } from '@brine/values';
import {
  asYaml,
  listBeacons,
  planAdding,
  planDeleting,
  planModifying,
  planSetting,
  planSwitching,
  saveBeacons,
} from './changes.ts';

/** Salt waits `timeout` seconds for an event with the answer. Here the daemon is asked directly. */
const ASKING = { kwargs: param.ignoredKeywords(), timeout: param.number(60) };
const CHANGING = { ...ASKING, test: param.flag(false) };
const [name, beacon_data, return_yaml] = [param.text(), param.value(), param.flag(true)];

function carryOut(step: Outcome | Plan, test = false): Fields {
  if (isPlan(step) && test) return { comment: step.comment, result: true };
  const { comment, result, changes } = isPlan(step) ? step.apply() : step;
  return { comment, result, changes };
}

function defineSwitches(verb: 'enable' | 'disable', done: string) {
  const enabled = verb === 'enable';
  return [
    defineFunction({
      name: `beacons.${verb}`,
      doc: `Turns ${enabled ? 'on' : 'off'} the running of beacons as a whole, pillar's included.`,
      params: CHANGING,
      run: (context, { test }) =>
        carryOut(planSetting(context, 'enabled', enabled, `Beacons would be ${verb}d.`, succeeded(done)), test),
    }),
    defineFunction({
      name: `beacons.${verb}_beacon`,
      doc: `Turns one beacon ${enabled ? 'on' : 'off'}. It must not come from pillar.`,
      params: { name, ...CHANGING },
      run: (context, args) => carryOut(planSwitching(context, args.name, enabled), args.test),
    }),
  ];
}

export const beaconFunctions = [
  defineFunction({
    name: 'beacons.list',
    doc: "Lists the running minion's beacons: as YAML, or with `return_yaml=False` as data.",
    params: { return_yaml, include_pillar: param.flag(true), include_opts: param.flag(true), ...ASKING },
    run(context, args) {
      const { own, fromPillar } = listBeacons(context);
      const beacons = combineBeacons(
        args.include_opts ? own : new Dict(),
        args.include_pillar ? fromPillar : new Dict(),
      );
      return args.return_yaml ? asYaml(beacons) : beacons;
    },
  }),
  defineFunction({
    name: 'beacons.list_available',
    doc: 'Lists the beacon modules that the minion has.',
    params: { return_yaml, ...ASKING },
    run({ minion }, args) {
      const names = minion.ask('beacons.available');
      return args.return_yaml ? asYaml(names) : names;
    },
  }),
  defineFunction({
    name: 'beacons.add',
    doc: 'Starts a beacon. `beacon_data` is its config, a list. It lasts until the minion stops, unless it is saved.',
    params: { name, beacon_data, ...CHANGING },
    run: (context, args) => carryOut(planAdding(context, args.name, args.beacon_data), args.test),
  }),
  defineFunction({
    name: 'beacons.modify',
    doc: "Replaces a beacon's config.",
    params: { name, beacon_data, ...CHANGING },
    run: (context, args) => carryOut(planModifying(context, args.name, args.beacon_data), args.test),
  }),
  defineFunction({
    name: 'beacons.delete',
    doc: 'Stops and removes a beacon.',
    params: { name, ...CHANGING },
    run: (context, args) => carryOut(planDeleting(context, args.name), args.test),
  }),
  defineFunction({
    name: 'beacons.reset',
    doc: "Removes every beacon but pillar's.",
    params: CHANGING,
    run({ minion }, { test }) {
      if (!test) minion.ask('beacons.reset');
      return carryOut(succeeded(test ? 'Beacons would be reset.' : 'Beacon configuration reset.'));
    },
  }),
  defineFunction({
    name: 'beacons.save',
    doc: "Writes every beacon but pillar's to `minion.d/beacons.conf`.",
    params: ASKING,
    run: (context) => carryOut(saveBeacons(context)),
  }),
  ...defineSwitches('enable', 'Enabled beacons on minion.'),
  ...defineSwitches('disable', 'Disabled beacons on minion.'),
  defineFunction({
    name: 'saltutil.refresh_beacons',
    doc: 'Restarts the beacons that are not built in, with their present code. Returns False if the minion is not running.',
    params: {},
    run({ minion, log }) {
      try {
        minion.ask('beacons.refresh');
        return true;
      } catch (error) {
        log.info(`The beacons were not refreshed: ${errorMessage(error)}`);
        return false;
      }
    },
  }),
];
