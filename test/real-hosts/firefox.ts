import puppeteer from 'puppeteer-core';
import { expect, onTestFinished } from 'vitest';
import { newFolder } from '../support/processes.js';
import { CONDA_PACKAGES } from './programs.mjs';

/** Playwright drives only its own build of Firefox, so Puppeteer does it here. The test fails if the page reports an error. */
export async function openInFirefox(url) {
  const browser = await puppeteer.launch({
    browser: 'firefox',
    executablePath: CONDA_PACKAGES.firefox.program,
    env: { PATH: process.env.PATH, HOME: newFolder() },
    defaultViewport: { width: 1400, height: 800 },
    timeout: 120_000,
  });
  const errors = [];
  onTestFinished(async () => {
    if (browser.connected) await browser.close();
    expect(errors).toEqual([]);
  });
  const page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  await page.goto(url);
  return {
    page,
    shows: (selector, text) =>
      page.waitForSelector(`${selector} ::-p-text(${JSON.stringify(text)})`, { visible: true }),
    close: () => browser.close(),
  };
}
