// What the tab is working on. It is kept here, so that it survives a look at another tab.
import { reactive, shallowReactive } from "../vue.js";
import { download, finish, get, picture, post, send } from "../api.js";

const job = () => shallowReactive({ files: [], sent: null, task: null, pictures: [], options: reactive({}) });
export const lengths = job();
export const growth = job();

const filePath = (task, name) => `/tasks/${task.id}/files/${encodeURIComponent(name)}`;

export const save = (task, name) => download(`/tasks/${task.id}/files/${name}`);
export const resultFile = async (task, name) => new File([await get(filePath(task, name))], name);

export function choose(job, files) {
  Object.assign(job, { files: [...files], task: null });
  setPictures(job, []);
}

/** Send the job's files, and wait for `action` to be done on them. */
export async function run(job, action, options) {
  const { files } = job;
  const { batch } = await post("/specimens");
  try {
    for (const [index, file] of files.entries()) {
      job.sent = index;
      await send("PUT", `/specimens/${batch}/files/${encodeURIComponent(file.name)}`, file);
    }
  } finally {
    job.sent = null;
  }
  const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== null));
  const task = await finish(await post(`/specimens/${batch}/${action}`, given));
  if (files === job.files) job.task = task;
  return files === job.files;
}

export async function show(job, names) {
  setPictures(job, await Promise.all(names.map((name) => picture(filePath(job.task, name)))));
}

function setPictures(job, urls) {
  job.pictures.forEach((url) => URL.revokeObjectURL(url));
  job.pictures = urls;
}

/** Two fields that are given together or not at all. */
export function pair(first, second, what) {
  const given = [first, second].filter(Number.isFinite);
  if (given.length === 1) throw new Error(`Give both numbers of ${what}, or neither.`);
  return given.length ? given : null;
}
