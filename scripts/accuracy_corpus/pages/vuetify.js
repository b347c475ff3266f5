import "vuetify/dist/vuetify.css";
import { createApp } from "vue";
import { createVuetify } from "vuetify";
import * as components from "vuetify/components";
import { aliases, mdi } from "vuetify/iconsets/mdi-svg";
import { dark, refuse, root, save } from "./common/app.js";
import { scope } from "./common/vue.js";

const template = `<v-app><v-main>
  <v-tabs v-model="state.tab"><v-tab value="general">General</v-tab><v-tab value="billing">Billing</v-tab></v-tabs>
  <v-row>
    <v-col>
      <v-select id="country" label="Country" :items="COUNTRIES" v-model="state.country" />
      <v-autocomplete id="customer" label="Customer" :items="CUSTOMERS" v-model="state.customer" />
      <v-checkbox label="Accept the terms" v-model="state.terms" />
      <v-otp-input v-model="state.code" />
    </v-col>
    <v-col>
      <v-form @submit.prevent="submit">
        <v-text-field id="name" label="Name" v-model="state.owner" :rules="[(name) => !!name || 'Campo obligatorio']" />
        <v-btn type="submit">Save</v-btn>
      </v-form>
      <v-btn @click="state.refused = true; state.full = true">Add seat</v-btn>
      <v-expansion-panels v-model="state.panel">
        <v-expansion-panel title="Known issues" :text="BUGS.join(', ')" />
      </v-expansion-panels>
    </v-col>
  </v-row>
  <v-snackbar v-model="state.thanks" color="success">Cambios guardados</v-snackbar>
  <v-snackbar v-model="state.full" color="error">No quedan plazas</v-snackbar>
</v-main></v-app>`;

function setup() {
  const shared = scope({ tab: "general", owner: "", code: "", terms: false, thanks: false, full: false });
  async function submit(validation) {
    if (!(await validation).valid) return refuse();
    await save();
    shared.state.thanks = true;
  }
  return { ...shared, submit };
}

const theme = { defaultTheme: dark ? "dark" : "light" };
createApp({ template, setup })
  .use(createVuetify({ components, theme, icons: { aliases, sets: { mdi } } }))
  .mount(root);
