(abstract_class_declaration name: (_) @class) @definition
(interface_declaration name: (_) @interface) @definition
(type_alias_declaration name: (_) @type) @definition
(enum_declaration name: (_) @enum) @definition
(enum_body [name: (_) @constant (enum_assignment name: (_) @constant)] @definition)
[(internal_module name: (_) @module) (module name: (_) @module)] @definition

(function_signature name: (_) @declaration) @definition
(class_body (method_signature name: (property_identifier) @declaration) @definition)
(abstract_method_signature name: (property_identifier) @method) @definition
(public_field_definition name: [(property_identifier) (private_property_identifier)] @field) @definition
(public_field_definition name: (_) @method value: [(arrow_function) (function_expression)])
[(required_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @member)
 (optional_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @member)] @definition
(interface_body [
  (method_signature name: (property_identifier) @method)
  (property_signature name: (property_identifier) @field)] @definition)
(type_alias_declaration value: (object_type [
  (method_signature name: (property_identifier) @method)
  (property_signature name: (property_identifier) @field)] @definition))
(ambient_declaration (_ (variable_declarator name: (identifier) @variable) @definition))
