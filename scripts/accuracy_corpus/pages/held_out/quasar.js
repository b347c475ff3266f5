import { Notify, QBtn, QCard, QDialog, QExpansionItem, QForm, QInput, QSelect, QToggle, Quasar } from "quasar";
import "quasar/dist/quasar.css";
import icons from "quasar/icon-set/svg-material-icons.js";
import { createApp } from "vue";
import { refuse, root, save } from "../common/app.js";
import { scope } from "../common/vue.js";

const template = `
  <q-select class="country" label="Country" :options="COUNTRIES" v-model="state.country" />
  <q-input label="Phone" mask="(###) ###-####" unmasked-value v-model="state.phone" />
  <q-input label="Search" debounce="500" v-model="state.search" />
  <q-toggle label="Alerts" v-model="state.alerts" />
  <q-expansion-item label="Advanced" v-model="state.advanced">Nothing to set yet.</q-expansion-item>
  <q-form @submit="submit" @validation-error="refuse">
    <q-input label="Nome" v-model="state.name" lazy-rules :rules="[(name) => !!name || 'Preencha este campo']" />
    <q-btn label="Guardar" type="submit" no-caps />
  </q-form>
  <q-btn label="Pagar" no-caps @click="pay" />
  <q-btn label="Share" no-caps @click="state.sharing = true" />
  <q-dialog v-model="state.sharing"><q-card class="q-pa-md">
    <div class="text-h6">Share</div><q-input label="Address" /><q-btn label="Done" />
  </q-card></q-dialog>`;

const setup = () => ({
  ...scope({ country: null, phone: "", search: "", name: "", alerts: false, advanced: false, sharing: false }),
  refuse,
  submit: () => save().then(() => Notify.create({ type: "positive", message: "Guardado" })),
  pay() {
    refuse();
    Notify.create({ type: "negative", message: "Cartão recusado" });
  },
});
const components = { QBtn, QCard, QDialog, QExpansionItem, QForm, QInput, QSelect, QToggle };
createApp({ template, setup }).use(Quasar, { components, plugins: { Notify }, iconSet: icons }).mount(root);
