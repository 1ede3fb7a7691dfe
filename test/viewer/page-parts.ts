export const selected = (page) => page.getByRole('option', { selected: true }).and(page.locator('.row'));
export const details = (page) => page.getByRole('complementary');
export const shows = (within, text) => within.getByText(text).first().waitFor();
export const counts = (page, text) => page.getByRole('status').getByText(text, { exact: true }).waitFor();
