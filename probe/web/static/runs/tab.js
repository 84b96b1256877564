import { computed } from "../vue.js";
import { route } from "../route.js";
import RunList from "./list.js";
import RunPage from "./run.js";

export default {
  components: { RunList, RunPage },
  setup: () => ({ name: computed(() => route.value[1]) }),
  template: `<RunPage v-if="name" :key="name" :name="name" /><RunList v-else />`,
};
