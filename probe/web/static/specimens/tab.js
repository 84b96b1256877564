// Fatigue specimens: crack length on photographs, and growth rates from the lengths.
import Growth from "./growth.js";
import Lengths from "./lengths.js";

export default {
  components: { Growth, Lengths },
  template: `<div class="page columns specimens"><Lengths /><Growth /></div>`,
};
