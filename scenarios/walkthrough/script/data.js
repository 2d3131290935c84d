/** What Python recorded of the run and of the attacks. */
export const data = JSON.parse(document.getElementById("run-data").textContent);
