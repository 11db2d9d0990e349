// Needs Chromium: CHROMIUM names it, else the usual places are tried.
import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, onTestFinished } from 'vitest';

const USUAL = ['/usr/bin/chromium', '/usr/bin/chromium-browser', '/usr/bin/google-chrome'];

/** Starts Chromium for a file's tests. It gives a way to open a report of the world, by its name, offline. */
export function withBrowser(world) {
  let browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? USUAL.find(existsSync), env: world.env });
  });
  afterAll(() => browser?.close());

  /** `faults` gathers each error, and each request but the one for the file. */
  return async (name, options) => {
    const context = await browser.newContext({ offline: true, viewport: { width: 1200, height: 800 }, ...options });
    onTestFinished(() => context.close());
    const [page, url, faults] = [await context.newPage(), pathToFileURL(world.path(`${name}.html`)).href, []];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => faults.push(message.text()));
    page.on('request', (request) => request.url() === url || faults.push(request.url()));
    await page.goto(url);
    return { page, faults };
  };
}
