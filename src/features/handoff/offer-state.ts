// Offers that wait for an answer, a small file each, and the log of those that were made and taken.

import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { DAY_MS } from '../../core/amounts.ts';
import { writeFileAtomic } from '../../core/files.ts';
import { asText, isObject, type JsonObject, tryParseJson } from '../../core/json.ts';
import { type Env, tareHome } from '../../core/locations.ts';
import { fingerprint } from '../../runtime/hooks/fingerprint.ts';
import { readFact, takeFact, writeFact } from '../../runtime/hooks/sessions.ts';

const LOG_FORMAT = 1;
const WAITS_MS = DAY_MS;

export interface WaitingOffer {
  host: string;
  session: string;
  transcript?: string;
  cwd: string;
  at: number;
  context: number;
  isCold: boolean;
  /** A fingerprint of the prompt that was stopped. */
  prompt: string;
  /** A fingerprint of the hook entry that made it. A user's and a project's both see each event. */
  entry: string;
  /** Set once the host has said that the conversation was cleared. */
  clearedAt?: number;
  terminal?: string;
  /** The conversation that it is due to, with that one's first prompt. */
  to?: string;
}

const folderOf = (env: Env) => join(tareHome(env), 'hooks', 'offers');
const nameOf = ({ host, session }: Pick<WaitingOffer, 'host' | 'session'>) =>
  `${fingerprint(`${host}/${session}`)}.json`;

/** A damaged file counts as none. These gate nothing, and one of them must not cost every conversation its hand-off. */
export function readOfferFact(folder: string, name: string): JsonObject | undefined {
  try {
    return readFact(folder, name);
  } catch {
    return undefined;
  }
}

function offerIn(folder: string, name: string): WaitingOffer | undefined {
  const fact = readOfferFact(folder, name);
  if (!fact) return undefined;
  return {
    host: String(fact.host),
    session: String(fact.session),
    transcript: asText(fact.transcript),
    cwd: String(fact.cwd),
    at: Number(fact.at),
    context: Number(fact.context),
    isCold: fact.isCold === true,
    prompt: String(fact.prompt),
    entry: String(fact.entry),
    clearedAt: Number(fact.clearedAt) || undefined,
    terminal: asText(fact.terminal),
    to: asText(fact.to),
  };
}

export const offerOf = (host: string, session: string, env: Env): WaitingOffer | undefined =>
  offerIn(folderOf(env), nameOf({ host, session }));

export const keepOffer = (offer: WaitingOffer, env: Env): void => writeFact(folderOf(env), nameOf(offer), { ...offer });

/** Removes it. Of hooks that run side by side, only one is told `true`. */
export const takeOffer = (offer: WaitingOffer, env: Env): boolean => takeFact(folderOf(env), nameOf(offer));

/** A host's waiting offers, the latest first. Those that have waited for a day are dropped. */
export function waitingOffers(host: string, env: Env): WaitingOffer[] {
  const folder = folderOf(env);
  const names = fs.existsSync(folder) ? fs.readdirSync(folder).filter((name) => /^\w+\.json$/.test(name)) : [];
  const offers: WaitingOffer[] = [];
  for (const name of names) {
    const changedAt = fs.statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    const offer = changedAt > Date.now() - WAITS_MS ? offerIn(folder, name) : void takeFact(folder, name);
    if (offer?.host === host) offers.push(offer);
  }
  return offers.sort((a, b) => b.at - a.at);
}

/** A line of the log. `to` is set on the line that says that the offer was taken, and names the new conversation. */
export interface LoggedOffer extends Pick<WaitingOffer, 'host' | 'session' | 'cwd' | 'at' | 'context' | 'isCold'> {
  to?: string;
}

const logOf = (env: Env) => join(tareHome(env), 'fresh-starts.jsonl');

export function logOffer(
  { host, session, cwd, at, context, isCold }: LoggedOffer,
  to: string | undefined,
  env: Env,
): void {
  const line = JSON.stringify({ version: LOG_FORMAT, host, session, cwd, at, context, isCold, to });
  fs.mkdirSync(dirname(logOf(env)), { recursive: true, mode: 0o700 });
  // A line that a full disk cut short must not take the next one with it.
  fs.appendFileSync(logOf(env), `\n${line}\n`, { mode: 0o600 });
}

const isLogLine = (line: unknown): line is JsonObject => isObject(line) && line.version === LOG_FORMAT;

/** Each offer once, the oldest first. */
export function loggedOffers(env: Env): LoggedOffer[] {
  const text = fs.existsSync(logOf(env)) ? fs.readFileSync(logOf(env), 'utf8') : '';
  const offers = new Map<string, LoggedOffer>();
  for (const line of text
    .split('\n')
    .map((each) => tryParseJson(each))
    .filter(isLogLine)) {
    const key = `${line.host}/${line.session}/${line.context}`;
    offers.set(key, {
      host: String(line.host),
      session: String(line.session),
      cwd: String(line.cwd),
      at: Number(line.at),
      context: Number(line.context),
      isCold: line.isCold === true,
      to: asText(line.to) ?? offers.get(key)?.to,
    });
  }
  return [...offers.values()];
}

/** Removes from the log the offers that were made in some folders. */
export function forgetOffers(isForgotten: (folder: string) => boolean, env: Env): void {
  if (!fs.existsSync(logOf(env))) return;
  const isKept = (line: string) => {
    const record = tryParseJson(line);
    return isObject(record) && !isForgotten(String(record.cwd));
  };
  const lines = fs.readFileSync(logOf(env), 'utf8').split('\n').filter(isKept);
  writeFileAtomic(logOf(env), lines.map((line) => `${line}\n`).join(''), 0o600);
}
